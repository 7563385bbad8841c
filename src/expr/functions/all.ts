// The table of scalar functions.

import type { FunctionTable } from '../function.ts'
import { FUNCTIONS as ARITHMETIC } from './arithmetic.ts'
import { FUNCTIONS as BUCKETS } from './buckets.ts'
import { FUNCTIONS as CASTS } from './cast.ts'
import { FUNCTIONS as COMPARISONS } from './compare.ts'
import { FUNCTIONS as CONDITIONALS } from './conditional.ts'
import { FUNCTIONS as DATE_PARTS } from './date-parts.ts'
import { FUNCTIONS as INTERVALS } from './intervals.ts'
import { FUNCTIONS as JSON_FUNCTIONS } from './json.ts'
import { FUNCTIONS as LISTS } from './lists.ts'
import { FUNCTIONS as MATHS } from './maths.ts'
import { FUNCTIONS as PATTERNS } from './patterns.ts'
import { FUNCTIONS as STRUCTS } from './structs.ts'
import { FUNCTIONS as TEXT } from './text.ts'
import { FUNCTIONS as TIME } from './time.ts'
import { FUNCTIONS as TIME_FORMATS } from './time-formats.ts'
import { FUNCTIONS as VECTORS } from './vectors.ts'

export const FUNCTIONS: FunctionTable = {
  ...BUCKETS,
  ...CASTS,
  ...COMPARISONS,
  ...CONDITIONALS,
  ...ARITHMETIC,
  ...MATHS,
  ...TEXT,
  ...PATTERNS,
  ...JSON_FUNCTIONS,
  ...DATE_PARTS,
  ...TIME,
  ...INTERVALS,
  ...TIME_FORMATS,
  ...LISTS,
  ...VECTORS,
  ...STRUCTS,
}
