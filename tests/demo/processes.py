import psutil


def alive(process):
    """A zombie is dead: in a container, nothing may be there to reap it."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
