"""This package writes what CI systems read: JUnit, Markdown and annotations."""
