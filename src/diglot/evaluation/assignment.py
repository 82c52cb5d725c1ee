"""The linear assignment problem, for mapping hypothesis speakers to reference speakers."""

import numpy as np

from diglot.utils.arrays import FloatArray


def maximize_assignment(gains: FloatArray) -> float:
    """Return the largest sum of `gains` with at most one entry per row and per column.

    `gains` must be non-negative. This is the Hungarian algorithm, in O(n³).
    """
    costs = -(gains.T if gains.shape[0] > gains.shape[1] else gains)
    row_count, column_count = costs.shape
    # The extra last column is the root of each search for an augmenting path.
    row_of_column = np.full(column_count + 1, -1)
    row_potentials, column_potentials = np.zeros(row_count), np.zeros(column_count + 1)
    for new_row in range(row_count):
        column, row_of_column[-1] = column_count, new_row
        slack = np.full(column_count, np.inf)
        predecessors = np.zeros(column_count, int)
        is_visited = np.zeros(column_count + 1, bool)
        while (row := row_of_column[column]) >= 0:
            is_visited[column] = True
            reduced_costs = costs[row] - row_potentials[row] - column_potentials[:-1]
            is_improved = ~is_visited[:-1] & (reduced_costs < slack)
            slack[is_improved], predecessors[is_improved] = reduced_costs[is_improved], column
            column = int(np.where(is_visited[:-1], np.inf, slack).argmin())
            delta = slack[column]
            row_potentials[row_of_column[is_visited]] += delta
            column_potentials[is_visited] -= delta
            slack -= delta
        while column != column_count:
            row_of_column[column] = row_of_column[predecessors[column]]
            column = int(predecessors[column])
    columns = np.flatnonzero(row_of_column[:-1] >= 0)
    return -float(costs[row_of_column[columns], columns].sum())
