"""Many jobs at once: sweeps over settings, on local processes or on a Dask cluster."""
