import { viewOfAddress } from './address.ts'
import type { View } from './view.ts'

/**
 * The browser's history, with each entry's whole view kept in this tab's memory. So Back also returns to dropped files
 * and to a signed address, which the entry itself does not hold.
 */
export class ViewHistory {
  readonly #views = new Map<number, View>()

  /** The view of the entry that the browser is on. */
  current(): View {
    return this.#views.get(history.state) ?? viewOfAddress(location)
  }

  push(view: View, address: string): void {
    history.pushState(this.#keep(view, Math.random()), '', address)
  }

  replace(view: View, address: string): void {
    history.replaceState(this.#keep(view, history.state ?? Math.random()), '', address)
  }

  #keep(view: View, id: number): number {
    this.#views.set(id, view)
    return id
  }
}
