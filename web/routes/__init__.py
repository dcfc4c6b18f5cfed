"""The HTTP routes, one module for each resource. `web/app.py` lists the modules."""
