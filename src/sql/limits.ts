/** The most characters of SQL in one call. */
export const MAX_SQL_LENGTH = 1_000_000
/** How deeply expressions, subqueries and joins may nest. Each operator of a chain such as `a + b + c` is a level. */
export const MAX_SQL_DEPTH = 250
/** The most expressions and columns in a statement, once its aliases, CTEs and views are written out. */
export const MAX_SQL_PARTS = 500_000
/** The most tables that a statement may read, counting each use of a CTE or a view. */
export const MAX_SQL_TABLES = 1000
/** The most groupings that GROUPING SETS, ROLLUP and CUBE may stand for. Each reads the input once. */
export const MAX_GROUPING_SETS = 64
