"""Spreads an audit over this process, several, or a Dask cluster."""
