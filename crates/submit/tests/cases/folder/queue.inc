arguments = inner
queue
