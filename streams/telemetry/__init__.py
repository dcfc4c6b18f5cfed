"""Logging, health checks and Prometheus metrics."""
