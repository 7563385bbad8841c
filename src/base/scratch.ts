/** A temporary file for what does not fit in memory. It is written to its end before it is first read. */
export interface ScratchFile {
  append(bytes: Uint8Array): Promise<void>
  /** The bytes own their buffer. */
  read(offset: number, length: number): Promise<Uint8Array>
  /** Deletes the file. */
  close(): Promise<void>
}

/** Gives undefined where this environment turns out to have no place for one. */
export type OpenScratch = () => Promise<ScratchFile | undefined>
