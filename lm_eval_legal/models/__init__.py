"""Optional back ends. The only code that imports torch or vLLM."""
