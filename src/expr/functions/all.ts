// The table of scalar functions.

import type { FunctionTable } from '../function.ts'
import { FUNCTIONS as ARITHMETIC } from './arithmetic.ts'
import { FUNCTIONS as BUCKETS } from './buckets.ts'
import { FUNCTIONS as CASTS } from './cast.ts'
import { FUNCTIONS as COMPARISONS } from './compare.ts'
import { FUNCTIONS as CONDITIONALS } from './conditional.ts'
import { FUNCTIONS as MATHS } from './maths.ts'

export const FUNCTIONS: FunctionTable = {
  ...BUCKETS,
  ...CASTS,
  ...COMPARISONS,
  ...CONDITIONALS,
  ...ARITHMETIC,
  ...MATHS,
}
