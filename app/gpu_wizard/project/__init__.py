"""Reads what a course or a project asks for."""
