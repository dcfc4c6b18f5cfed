"""Live, extractive summaries of meetings and calls.

Each public name is imported on first access, so `import livegist` loads no other module.
"""

__all__ = ["LivegistError", "Meeting", "Report", "Settings", "Silence", "Word", "summarize"]

TYPE_CHECKING = False  # Type checkers treat this as true; it avoids importing `typing`.

if TYPE_CHECKING:
    from .processors.errors import LivegistError
    from .processors.events import Silence, Word
    from .processors.settings import Settings
    from .report import Report, summarize
    from .streams.embedded import Meeting
else:
    _DEFINING_MODULES = {
        "LivegistError": ".processors.errors",
        "Meeting": ".streams.embedded",
        "Report": ".report",
        "Settings": ".processors.settings",
        "Silence": ".processors.events",
        "Word": ".processors.events",
        "summarize": ".report",
    }

    def __getattr__(name):
        from importlib import import_module

        if name not in _DEFINING_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(_DEFINING_MODULES[name], __name__), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})
