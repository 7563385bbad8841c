import { invalidQuery } from '../base/errors.ts'
import { Ledger } from '../base/ledger.ts'
import { DEFAULT_MEMORY } from './limits.ts'
import type { Engine } from './types.ts'

export function createEngine(config: Omit<Engine, 'memory'> & { memory?: number }): Engine {
  const { memory = DEFAULT_MEMORY } = config
  if (!(memory > 0)) throw invalidQuery('`memory` must be a number of bytes above 0.')
  return { ...config, memory: new Ledger(memory) }
}
