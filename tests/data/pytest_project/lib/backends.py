def off_by_one(graph, _inputs):
    return lambda *values: [output + 1 for output in graph(*values)]
