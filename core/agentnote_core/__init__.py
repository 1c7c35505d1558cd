"""What the service and the workers share."""
