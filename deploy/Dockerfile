# Build from the project's top: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/agentnote uv sync --frozen --no-dev --no-editable --compile-bytecode

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/agentnote agentnote \
    && chmod 700 /var/lib/agentnote
COPY --from=build /opt/agentnote /opt/agentnote
ENV PATH=/opt/agentnote/bin:$PATH AGENTNOTE_DATA_DIR=/var/lib/agentnote
USER 10001
VOLUME /var/lib/agentnote
EXPOSE 8000
ENTRYPOINT ["agentnote-app"]
CMD ["serve", "--host", "0.0.0.0"]
