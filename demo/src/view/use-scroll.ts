import type { RefObject } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { ScrollScale } from '../model/scroll-scale.ts'

const SETTLE_TIME = 200

export interface Scroll {
  /** How far the content is scrolled, however tall it is. */
  top: number
  /** How far the element must be able to scroll. */
  room: number
  scrollTo(top: number): void
  onScroll(): void
}

/** Native scrolling over a `distance` that may be far past the browser's cap on an element's height. */
export function useScroll(ref: RefObject<HTMLElement | null>, distance: number): Scroll {
  const [, redraw] = useState(0)
  const state = useRef({ top: 0, scrollTop: 0, scale: new ScrollScale(0), settling: 0 }).current
  state.scale = new ScrollScale(distance)

  const placeScrollbar = (): void => {
    if (!ref.current) return
    const wanted = state.scale.scrollTopFor(state.scale.clamp(state.top))
    if (Math.abs(ref.current.scrollTop - wanted) >= 1) ref.current.scrollTop = wanted
    state.scrollTop = ref.current.scrollTop
  }
  useLayoutEffect(placeScrollbar, [distance])

  return {
    top: state.scale.clamp(state.top),
    room: state.scale.actual,
    scrollTo(top) {
      state.top = Math.max(0, top)
      placeScrollbar()
      redraw(state.top)
    },
    onScroll() {
      const scrollTop = ref.current?.scrollTop ?? 0
      if (scrollTop === state.scrollTop) return
      state.top = state.scale.follow(state.scale.clamp(state.top), state.scrollTop, scrollTop)
      state.scrollTop = scrollTop
      redraw(state.top)
      // Small moves drag the scrollbar further than their share. Putting it back at once would end a flick.
      clearTimeout(state.settling)
      state.settling = window.setTimeout(placeScrollbar, SETTLE_TIME)
    },
  }
}
