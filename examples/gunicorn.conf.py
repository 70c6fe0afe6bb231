"""gunicorn reads this file from the folder in which it starts."""

wsgi_app = "service:app"
worker_class = "uvicorn_worker.UvicornWorker"
preload_app = True  # Load and prove the pipeline once. The workers then share its memory.

# A read-only container can write here, and nowhere else.
worker_tmp_dir = "/dev/shm"
control_socket_disable = True

# spaCy keeps every new word that it sees, so each worker is replaced now and then.
max_requests = 100_000
max_requests_jitter = 10_000
