"""The papers' studies, one module each. study.py says what such a module offers."""
