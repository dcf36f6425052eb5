"""Prints where this Python's Jupyter looks for kernelspecs, and how it starts them."""

import sys


def main() -> None:
    sys.path[:] = filter(None, sys.path)  # Import nothing from the current directory.
    import json

    from jupyter_core.paths import jupyter_data_dir, jupyter_path

    major, minor = sys.version_info[:2]
    description = {
        "python": sys.executable,
        # As in jupyter_client's KernelManager.format_kernel_cmd.
        "aliases": ["python", f"python{major}", f"python{major}.{minor}"],
        "prefix": sys.prefix,
        "userDir": jupyter_data_dir(),
        "path": jupyter_path(),
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
