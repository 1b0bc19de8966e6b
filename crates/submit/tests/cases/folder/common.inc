request_cpus = 3
shared = from $(who:nobody)
