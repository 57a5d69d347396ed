"""What `assay-host` runs. Its argument is the folder of `assay_native`."""

import sys

if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    from assay.worker.dispatcher import serve

    serve()
