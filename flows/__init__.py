"""Prefect flows and the Ray pool. Nothing else imports either library."""
