"""Makes `python -m livegist.cli` equivalent to `livegist`."""

from .main import main

if __name__ == "__main__":
    raise SystemExit(main())
