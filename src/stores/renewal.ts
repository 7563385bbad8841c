import { inWorkerd } from '../base/runtime.ts'

/** A secret is renewed this long before it expires, or halfway there if that is later. */
const RENEWAL_MARGIN = 5 * 60_000

/** Keys or a token. Those that came as JSON hold the time as text. */
export interface Expiring {
  expiresAt?: Date | string | number
}

export interface Renewing<Secret> {
  get(): Promise<Secret>
  /** The last one seen, without asking for any. */
  peek(): Secret | undefined
  /** After `used` was refused. True when there is another to try. */
  replace(used: Secret | undefined): Promise<boolean>
}

/** Asks `source` at first use, before its answer expires, and when that is refused. Each answer is a new object. */
export function keepRenewed<Secret extends Expiring>(source: () => Promise<Secret>): Renewing<Secret> {
  let current: Secret | undefined
  let renewAt = 0
  let pending: Promise<Secret> | undefined

  async function ask(): Promise<Secret> {
    current = await source()
    const left = findExpiry(current) - Date.now()
    renewAt = Date.now() + Math.max(left / 2, left - RENEWAL_MARGIN)
    return current
  }

  function renew(): Promise<Secret> {
    // In a Cloudflare Worker, awaiting what another request started can hang forever.
    if (inWorkerd()) return ask()
    pending ??= ask().finally(() => {
      pending = undefined
    })
    return pending
  }

  return {
    async get() {
      if (current && Date.now() < renewAt) return current
      return renew().catch((error) => (current && Date.now() < findExpiry(current) ? current : Promise.reject(error)))
    },
    peek: () => current,
    async replace(used) {
      if (used === current) await renew()
      return true
    },
  }
}

function findExpiry({ expiresAt }: Expiring): number {
  return expiresAt == null ? Number.POSITIVE_INFINITY : new Date(expiresAt).getTime()
}
