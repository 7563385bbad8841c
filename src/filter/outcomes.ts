import { countBits } from '../arrow/bitmap.ts'
import { listRows } from '../arrow/row-lists.ts'
import { compareBytes, compareScalars } from '../arrow/scalar.ts'
import type { Column, Scalar } from '../arrow/types.ts'
import { firstWhere } from '../base/search.ts'
import { conditionBuilder } from '../expr/conditions.ts'
import type { Pattern } from '../expr/like.ts'
import type { ValueCheck } from '../expr/predicate.ts'
import { type LeafPredicate, type Predicate, passes } from '../expr/predicate.ts'
import { mayHoldMatch } from '../geo/box.ts'
import { lowerPredicate } from './lower.ts'
import { ANY_OUTCOME, MAY_BE_FALSE, MAY_BE_NULL, MAY_BE_TRUE, type Outcomes, type Statistics } from './types.ts'

/** Values are tested in growing runs, from so many on, since the first few often show every outcome. */
const FIRST_VALUES = 256

/** Every value that the predicate can take when each of its tests takes one of its own outcomes. */
export function outcomesOf(predicate: Predicate, ofTest: (test: LeafPredicate) => Outcomes): Outcomes {
  if (predicate.kind === 'not') {
    const inner = outcomesOf(predicate.part, ofTest)
    return (inner & MAY_BE_NULL) | either(!!(inner & MAY_BE_FALSE), !!(inner & MAY_BE_TRUE))
  }
  if (predicate.kind === 'bbox' && predicate.implies) {
    const implied = outcomesOf(predicate.implies, ofTest)
    // Nothing but nulls proves nothing: a file may lack those columns.
    if (implied !== MAY_BE_NULL && !(implied & MAY_BE_TRUE)) return MAY_BE_FALSE | MAY_BE_NULL
  }
  if (predicate.kind !== 'and' && predicate.kind !== 'or') return ofTest(predicate)
  const [neutral, deciding] = predicate.kind === 'and' ? [MAY_BE_TRUE, MAY_BE_FALSE] : [MAY_BE_FALSE, MAY_BE_TRUE]
  let left: Outcomes = neutral
  for (const part of predicate.parts) {
    const right = outcomesOf(part, ofTest)
    const open = left & ~deciding && right & ~deciding ? MAY_BE_NULL : 0
    left = ((left | right) & (deciding | open)) | (left & right & neutral)
    if (left === deciding) break
  }
  return left
}

export function statisticsOutcomes(test: LeafPredicate, summary: Statistics): Outcomes {
  const allNulls = summary.allNulls || test.type.kind === 'null'
  if (test.kind === 'isNull') return allNulls ? MAY_BE_TRUE : either(summary.hasNulls !== false, true)
  if (allNulls) return MAY_BE_NULL
  if (test.kind === 'contains')
    return (statisticsOutcomes(test.item, summary) & MAY_BE_TRUE) | MAY_BE_FALSE | MAY_BE_NULL
  if (test.kind === 'bbox') return either(!summary.box || mayHoldMatch(summary.box, test), true) | MAY_BE_NULL
  // Bounds leave out NaN, on which every test is false.
  const nan = test.type.kind === 'float' && summary.hasNaNs !== false ? MAY_BE_FALSE : 0
  return boundsOutcomes(test, summary) | nan | (summary.hasNulls === false ? 0 : MAY_BE_NULL)
}

/** Over exactly these values. */
export function valueOutcomes(test: LeafPredicate, values: Column): Outcomes {
  // The code that reads geometries may not be loaded.
  if (test.kind === 'bbox') return ANY_OUTCOME
  const narrow = conditionBuilder({})(lowerPredicate(test))
  const frame = { length: values.length, columns: new Map([[test.column, values]]) }
  const known =
    test.type.kind === 'null' ? 0 : values.validity ? countBits(values.validity, values.length) : values.length
  const nulls = test.kind === 'isNull' ? 0 : values.length - known
  let holding = 0
  // Once the test has both held and failed, further values tell no more.
  for (let start = 0, end = 0; start < values.length; start = end) {
    end = Math.min(values.length, 4 * start + FIRST_VALUES)
    holding += narrow(frame, listRows(start, end), true).length
    if (holding > 0 && holding + nulls < end) break
  }
  return either(holding > 0, holding + nulls < values.length) | (nulls > 0 ? MAY_BE_NULL : 0)
}

/** The only values within the bounds on which the test is true, if it lists them. */
export function soughtValues(test: LeafPredicate, summary: Statistics): Scalar[] | undefined {
  if (test.kind !== 'in') return undefined
  const values = test.values.slice(...within(test.values, summary))
  const zero = test.type.kind === 'float' ? values.indexOf(0) : -1
  // The two zeros are equal, but hash differently.
  if (zero >= 0) values.splice(zero, 1, -0, 0)
  return values
}

function either(mayHold: boolean, mayFail: boolean): Outcomes {
  return (mayHold ? MAY_BE_TRUE : 0) | (mayFail ? MAY_BE_FALSE : 0)
}

function boundsOutcomes(test: ValueCheck, summary: Statistics): Outcomes {
  const { min, max } = summary
  if (test.kind === 'like') return patternOutcomes(test.pattern, min as Uint8Array, max as Uint8Array)
  if (test.kind === 'in') {
    const [start, end] = within(test.values, summary)
    const constant = min !== undefined && max !== undefined && compareScalars(min, max) === 0
    return either(start < end, !(constant && start < end))
  }
  const atMin = passes(test.operator, min === undefined ? -1 : compareScalars(min, test.value))
  const atMax = passes(test.operator, max === undefined ? 1 : compareScalars(max, test.value))
  return either(atMin || atMax, !atMin || !atMax)
}

function patternOutcomes({ prefix, rest }: Pattern, min?: Uint8Array, max?: Uint8Array): Outcomes {
  const low = min ? compareBytes(min.subarray(0, prefix.length), prefix) : -1
  const high = max ? compareBytes(max.subarray(0, prefix.length), prefix) : 1
  return either(low <= 0 && high >= 0, !(low === 0 && high === 0 && rest === 'anything'))
}

/** The positions of the sorted values that lie within the bounds. */
function within(values: Scalar[], { min, max }: Statistics): [start: number, end: number] {
  return [
    min === undefined ? 0 : countWhile(values, (value) => compareScalars(value, min) < 0),
    max === undefined ? values.length : countWhile(values, (value) => compareScalars(value, max) <= 0),
  ]
}

function countWhile(values: Scalar[], holds: (value: Scalar) => boolean): number {
  return firstWhere(values.length, (at) => !holds(values[at]))
}
