"""Fits what a project asks for to one computer."""
