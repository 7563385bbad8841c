import { ParquetFetchError } from '../base/errors.ts'
import { SLACK } from '../base/kernel.ts'
import type { Account } from '../base/ledger.ts'
import { giveBackWorkspace, keepWorkspace, takeWorkspace, type Workspace } from '../base/workspace.ts'
import { MAX_TABLE_BYTES } from './limits.ts'

/** A table's regions, in the order in which they lie. One that grows moves those after it, so the largest is first. */
export const KEYS = 0
export const OFFSETS = 1
export const INDEX = 2
export const ENTRIES = 3
const END = 4

/** A browser has addresses for about a hundred workspaces, so small tables take turns in a few. */
const SHARED_WORKSPACES = 8
/** A larger table moves to a workspace of its own. */
const MOST_SHARED_BYTES = 1 << 20

/** The tables in the shared workspaces, the one that was used last at the end. */
const residents = new Set<TableMemory>()
const spares: Workspace[] = []

/** The memory of one hash table, where the kernel can reach it. */
export class TableMemory {
  readonly #account: Account
  /** From the start of the workspace's room. */
  readonly #starts = [0, 0, 0, 0, 0]
  #workspace: Workspace | undefined
  /** Holds the regions while another table has the workspace. */
  #parked = new Uint8Array(0)

  constructor(account: Account) {
    this.#account = account
    account.onFree(() => this.free())
  }

  /** The workspace and its addresses hold until another table is opened. */
  open(): Workspace {
    const isShared = residents.delete(this) || !this.#workspace
    if (!this.#workspace) {
      if (residents.size === SHARED_WORKSPACES) [...residents][0].#park()
      this.#workspace = spares.pop() ?? keepWorkspace()
      this.#workspace.reserve(this.#starts[END])
      this.#workspace.bytes.set(this.#parked.subarray(0, this.#starts[END]), this.#workspace.start)
    }
    if (isShared) residents.add(this)
    return this.#workspace
  }

  address(region: number): number {
    return (this.#workspace ?? this.open()).start + this.#starts[region]
  }

  /** Gives a region room for so many bytes, and keeps its contents. */
  reserve(region: number, bytes: number): void {
    const size = this.#starts[region + 1] - this.#starts[region]
    if (bytes + SLACK > size) this.#resize(region, this.#account.growCapacity(size, bytes + SLACK))
  }

  /** Makes a region so many zeros. */
  clear(region: number, bytes: number): void {
    this.#resize(region, bytes)
    this.open().bytes.fill(0, this.address(region), this.address(region + 1))
  }

  /** The table is of no further use. */
  free(): void {
    if (residents.delete(this)) spares.push(this.#workspace as Workspace)
    else if (this.#workspace) giveBackWorkspace(this.#workspace)
    this.#workspace = undefined
    this.#account.charge(-this.#starts[END])
    this.#starts.fill(0)
  }

  #resize(region: number, bytes: number): void {
    const starts = this.#starts
    const more = starts[region] + 16 * Math.ceil(bytes / 16) - starts[region + 1]
    const size = starts[END] + more
    if (size > MAX_TABLE_BYTES) {
      const message = `A table of keys would take more than the limit of ${MAX_TABLE_BYTES} bytes. Narrow the filter.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', message)
    }
    this.#account.charge(more)
    let workspace = this.open()
    if (size > MOST_SHARED_BYTES && residents.delete(this)) {
      const own = takeWorkspace(MAX_TABLE_BYTES)
      own.reserve(size)
      own.bytes.set(workspace.bytes.subarray(workspace.start, this.address(END)), own.start)
      spares.push(workspace)
      this.#workspace = workspace = own
    }
    workspace.reserve(size)
    workspace.bytes.copyWithin(this.address(region + 1) + more, this.address(region + 1), this.address(END))
    for (let later = region + 1; later <= END; later++) starts[later] += more
  }

  #park(): void {
    const workspace = this.#workspace as Workspace
    if (this.#parked.length < this.#starts[END]) this.#parked = new Uint8Array(this.#starts[END])
    this.#parked.set(workspace.bytes.subarray(workspace.start, this.address(END)))
    residents.delete(this)
    spares.push(workspace)
    this.#workspace = undefined
  }
}
