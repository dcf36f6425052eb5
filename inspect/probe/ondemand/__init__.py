"""Modules that are sent to a kernel only when first needed. They share the probe's module names."""
