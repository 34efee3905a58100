"""What a step can do, one module or package each. `runtime.action` says what each defines."""
