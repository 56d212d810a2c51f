"""Finding or starting a Prefect server, and launching a flow on it."""
