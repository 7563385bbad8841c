// What a visitor does on the demo's page, and reads from it.
import { createRequire } from 'node:module'
import { expect } from 'vitest'

export const poll = (read) => expect.poll(read, { timeout: 20_000 })
export const filter = (page) => page.getByRole('combobox', { name: 'Filter' })
export const button = (page, name) => page.getByRole('button', { name, exact: true })
export const heading = (page, name) => page.getByRole('columnheader', { name, exact: true })
export const count = (page) => page.locator('.count').textContent()
export const tab = (page, name) => page.getByRole('tab', { name, exact: true }).click()

export async function openAddress(page, text) {
  await page.getByLabel('Addresses').fill(text)
  await button(page, 'Open').click()
}

export async function goTo(page, row) {
  await page.getByLabel('Go to row').fill(row)
  await page.keyboard.press('Enter')
}

/** Waits until the page has drawn what its last action started, and nothing is under way. */
export async function settled(page) {
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))))
  await page.waitForFunction(() => document.querySelector('.figures') && !document.querySelector('[aria-busy=true]'))
}

/** The cells of the row with this number, counted from 1, once it has loaded. */
export async function rowText(page, number) {
  const row = page.locator(`[role=row][aria-rowindex="${number + 1}"]:not([aria-busy=true])`)
  await row.waitFor()
  return row.getByRole('gridcell').allTextContents()
}

export const figure = (page, label) => page.locator(`.figures dt:text-is("${label}") + dd strong`).textContent()

/** `files` maps names to text or bytes. */
export async function drop(page, files) {
  await page.evaluate(
    (entries) => {
      const dataTransfer = new DataTransfer()
      for (const [name, bytes] of entries) dataTransfer.items.add(new File([new Uint8Array(bytes)], name))
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
    },
    Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]),
  )
}

/** A script cannot make a folder to drop, so the browser itself drags this one from the disk. */
export async function dropFolder(page, path) {
  const session = await page.context().newCDPSession(page)
  const drag = { x: 600, y: 400, data: { items: [], files: [path], dragOperationsMask: 1 } }
  for (const type of ['dragEnter', 'dragOver', 'drop']) await session.send('Input.dispatchDragEvent', { type, ...drag })
}

/** The text of each number on the page that does not fit its box. Runs in the page. */
export function cutNumbers() {
  const cells = [...document.querySelectorAll('.number, .bounds span, .gutter, .share')]
  return cells
    .filter((cell) => cell.role !== 'columnheader' && cell.scrollWidth > cell.clientWidth && cell.clientWidth > 0)
    .map((cell) => cell.textContent)
}

export async function accessibilityFaults(page) {
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve('axe-core/axe.min.js') })
  const { violations } = await page.evaluate(() => globalThis.axe.run())
  return violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.target).join(', ')}`)
}
