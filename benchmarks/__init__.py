"""Every figure that the docs state. Run: python -m benchmarks"""
