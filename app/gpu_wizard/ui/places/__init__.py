"""The screens beside the wizard."""
