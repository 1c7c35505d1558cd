"""`.github/agentnote.yml` as people save it. A mistake never publishes more."""

import pytest

from agentnote_core.config import Config, parse_config


@pytest.mark.parametrize("text", ["", "\ufeff", "# nothing yet\n", "---\n", "{}"])
def test_an_empty_file_means_the_defaults(text):
    assert parse_config(text) == Config()


@pytest.mark.parametrize(
    "text",
    [
        "pr_output: comment\nprompt_detail: full\n",
        "\ufeffpr_output: comment\r\nprompt_detail: full\r\n",
        "PR_Output: Comment\nPROMPT-DETAIL: FULL",
        "---\npr_output: 'comment'  # quieter\nprompt_detail: \"full\"\n",
        '{"pr_output": "comment", "prompt_detail": "full"}',
    ],
)
def test_a_file_is_read_however_it_was_saved(text):
    assert parse_config(text) == Config(pr_output="comment", prompt_detail="full")


def test_bots_are_named_with_or_without_their_suffix():
    assert parse_config("trusted_bots:\n- Copilot\n- helper[bot]").trusted_bots == ("copilot", "helper")


@pytest.mark.parametrize(
    "text",
    [
        "pr_output: nope",
        "pr_output: off",
        "pr_output:",
        "pr_output: [none]",
        "pr_ouput: none",
        "pr_output:none",
        "pr_output = none",
        "pr_output: none\npr_output: description",
        "pr_output: description\n---\npr_output: none",
        "agentnote:\n  pr_output: none",
        "explain:\n  enabled: true\n  pr_output: none",
        "prompt_detail: full\n  pr_output: none",
        "followup: ai\n  pr_output:none",
        "trusted_bots:\n  pr_output: none",
        "trusted_bots:\n  - helper\n  - pr_output: none",
        "\tpr_output: none",
        "- pr_output",
        "explain: &loop [*loop, {pr_output: none}]",
        "? [a]\n: b",
        'pr_output: "\\U99999999"',
        pytest.param("pr_output: none".encode("utf-16").decode(errors="replace"), id="utf-16"),
        pytest.param("[" * 2000, id="deep"),
        pytest.param("\n" * 70_000, id="long"),
    ],
)
def test_a_doubt_about_where_to_publish_withholds_the_report(text):
    config = parse_config(text)
    assert (config.withhold, config.followup) == ("report", "never")
    assert config.problems


@pytest.mark.parametrize("wish", ["none", "comment"])
@pytest.mark.parametrize("text", ["pr_output: {}\n[", "\ufeffPR_OUTPUT = '{}'\r\n", "pr_output: {}\ncolour: red"])
def test_a_legible_wish_holds_in_a_broken_file(text, wish):
    assert parse_config(text.format(wish)).pr_output == wish


def test_a_commented_line_is_no_wish():
    assert parse_config("# pr_output: comment\n[").pr_output == "description"


def test_a_mistake_in_one_setting_narrows_only_that_setting():
    assert parse_config("prompt_detail: short").withhold == "prompts"
    assert parse_config("followup: sometimes").followup == "never"
    assert parse_config("trusted_bots: helper").trusted_bots == ()
    assert parse_config("followup: sometimes").withhold == "nothing"


def test_a_problem_names_its_line_and_the_likely_key():
    problems = parse_config("followup: ai\npr_ouput: none").problems
    assert problems == ('line 2: unknown key "pr_ouput"; did you mean pr_output?',)


def test_a_problem_does_not_quote_a_long_value():
    assert "x9" not in parse_config(f"pr_output: {'x9' * 20}").problems[0]
