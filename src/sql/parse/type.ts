import type { DataType } from '../../arrow/types.ts'
import { decimalType, listType, TIMESTAMPTZ } from '../../expr/functions/types.ts'
import { mistake, unknownName, unsupported } from '../errors.ts'
import { TYPES_BY_NAME } from '../types.ts'
import type { Tokens } from './tokens.ts'

const LACKING = /^(UUID|UHUGEINT|BIT|BITSTRING|BIGNUM|VARINT|ENUM|UNION|MAP|GEOMETRY|VARIANT|TIMETZ)$/

export function parseType(tokens: Tokens): DataType {
  return tokens.nested(() => {
    let type = parseItemType(tokens)
    while (tokens.accept('[')) {
      // An array of a fixed size is taken as a list.
      if (!tokens.sees(']')) tokens.number()
      tokens.expect(']')
      tokens.deepen()
      type = listType(type)
    }
    return type
  })
}

function parseItemType(tokens: Tokens): DataType {
  const at = tokens.peek()
  const name = tokens.label().toUpperCase()
  if (LACKING.test(name)) throw unsupported(`A cast to ${name}`, at)
  if (name === 'STRUCT') {
    const parseField = () => ({ name: tokens.label(), type: parseType(tokens), nullable: true })
    return { kind: 'struct', fields: tokens.parenthesized(() => tokens.list(parseField)) }
  }
  tokens.accept(name === 'DOUBLE' ? 'PRECISION' : 'VARYING')
  const sizes = tokens.accept('(') ? tokens.listUntil(')', () => tokens.number()) : []
  if (/^(DECIMAL|NUMERIC|DEC)$/.test(name)) {
    const [precision, scale = 0] = sizes.length > 0 ? sizes : [18, 3]
    const fits = sizes.length <= 2 && sizes.every(Number.isInteger) && precision >= 1 && precision <= 38
    if (!fits || scale > precision) throw mistake('A DECIMAL has 1 to 38 digits, and no more after the point.', at)
    return decimalType(precision, scale)
  }
  const type = TYPES_BY_NAME.get(name)
  if (!type) throw unknownName('type', name, [...TYPES_BY_NAME.keys(), 'DECIMAL'], at)
  // DuckDB ignores the length of text too.
  if (sizes.length > 0 && type.kind !== 'string') throw unsupported(`${name} with a precision`, at)
  if (type.kind !== 'timestamp' && type.kind !== 'time') return type
  if (tokens.accept('WITHOUT', 'TIME', 'ZONE') || !tokens.accept('WITH', 'TIME', 'ZONE')) return type
  if (type.kind === 'time') throw unsupported('TIME WITH TIME ZONE', at)
  return TIMESTAMPTZ
}
