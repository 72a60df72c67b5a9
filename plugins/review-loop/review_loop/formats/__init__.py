"""Text in and text out: parsers, prompts, messages and reports. Pure, but for package data."""
