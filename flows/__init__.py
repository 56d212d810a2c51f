"""Prefect tasks, flows and deployments: the only code that imports Prefect."""
