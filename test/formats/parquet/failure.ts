import { expect } from 'vitest'
import type { ErrorCode } from '../../../src/base/errors.ts'

export async function expectFailure(work: () => unknown, code: ErrorCode, message: RegExp): Promise<void> {
  await expect((async () => work())()).rejects.toMatchObject({ code, message: expect.stringMatching(message) })
}
