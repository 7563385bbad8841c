import type { RefObject } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Observable } from '../model/observable.ts'

/** Draws again after the subject changes, at most once a frame. */
export function useChanges(subject: Observable): void {
  const [, setRevision] = useState(subject.revision)
  useLayoutEffect(() => {
    let frame = 0
    const unsubscribe = subject.subscribe(() => {
      frame ||= requestAnimationFrame(() => {
        frame = 0
        setRevision(subject.revision)
      })
    })
    return () => {
      unsubscribe()
      cancelAnimationFrame(frame)
    }
  }, [subject])
}

/** The element's size without its scrollbars. */
export function useSize(ref: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 })
  useLayoutEffect(() => {
    const element = ref.current
    if (!element) return
    const measure = (): void => setSize({ width: element.clientWidth, height: element.clientHeight })
    measure()
    // Drawing at once could change a size again, which browsers report as an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure))
    observer.observe(element)
    return () => observer.disconnect()
  }, [ref])
  return size
}

/** A control's value while it is being edited. It goes back to `saved` whenever `owner` changes. */
export function useDraft<T>(saved: T, owner: unknown): [T, (value: T) => void] {
  const [, redraw] = useState({})
  const draft = useRef<{ owner: unknown; edited?: { value: T } }>({ owner })
  // An owner may come back, as with the Back button, and its old draft must not.
  if (draft.current.owner !== owner) draft.current = { owner }
  const own = draft.current
  const edit = (value: T): void => {
    own.edited = { value }
    redraw({})
  }
  return [own.edited ? own.edited.value : saved, edit]
}

/** Calls `onSeen` once, when the element first comes into sight. */
export function useSeen(ref: RefObject<Element | null>, onSeen: () => void, inputs: unknown[]): void {
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return
      observer.disconnect()
      onSeen()
    })
    if (ref.current) observer.observe(ref.current)
    return () => observer.disconnect()
  }, inputs)
}

const identities = new WeakMap<object, number>()
let nextIdentity = 0

/** A `key` that restarts a component when it is given another object. */
export function keyOf(owner: object): number {
  if (!identities.has(owner)) identities.set(owner, nextIdentity++)
  return identities.get(owner) ?? 0
}
