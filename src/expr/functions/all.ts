// The table of scalar functions.

import type { FunctionTable } from '../function.ts'
import { FUNCTIONS as BUCKETS } from './buckets.ts'

export const FUNCTIONS: FunctionTable = { ...BUCKETS }
