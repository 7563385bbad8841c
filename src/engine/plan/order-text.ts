import type { Order } from '../query.ts'

/** Reads an order as a URL or a command line gives it, such as `total desc, id` or `total:desc,id`. */
export function parseOrders(text: string): Order[] {
  return text.split(',').map((part) => {
    const term = part.trim()
    const suffix = /[\s:](asc|desc)$/i.exec(term)
    if (!suffix) return { column: term }
    return { column: term.slice(0, suffix.index).trim(), direction: suffix[1].toLowerCase() as Order['direction'] }
  })
}
