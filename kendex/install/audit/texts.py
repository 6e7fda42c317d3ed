"""Which files are text, and which of those are for a model to read."""

PROSE = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".toml")


def is_text(data: bytes) -> bool:
    return b"\0" not in data[:8000] and not data.startswith(b"%PDF")
