import { type RefObject, useCallback, useEffectEvent, useLayoutEffect, useRef, useState } from "react";

/** Within this many pixels of the end, a reader who is scrolling down has arrived. */
const near = 48;
/** No correction that the list makes for rows that it has just measured is this large. */
const leap = 1000;

/**
 * Keeps a scroller at its end while its list grows, until the reader scrolls up or opens something, and again when
 * they come back. In between, onBrowse hears of each scroll. The list is the scroller's last child, and has its
 * height in its style.
 */
export function useStickToEnd(scroller: RefObject<HTMLElement | null>, onBrowse: (top: number) => void) {
  const browsed = useEffectEvent(onBrowse);
  const stuck = useRef(true);
  const [away, setAway] = useState(false);

  useLayoutEffect(() => {
    const element = scroller.current;
    const list = element?.lastElementChild;
    if (!element || !list) return;
    const distance = () => element.scrollHeight - element.clientHeight - element.scrollTop;
    let top = 0;
    let height = 0;

    const settle = () => {
      top = element.scrollTop;
      height = element.scrollHeight;
      setAway(!stuck.current && distance() > near);
    };
    const resized = () => {
      // The reader may have leapt, and the event not come yet.
      if (top - element.scrollTop > Math.max(height - element.scrollHeight, 0) + leap) stuck.current = false;
      stuck.current ||= distance() <= 1;
      if (stuck.current) element.scrollTop = element.scrollHeight;
      settle();
    };
    const scrolled = () => {
      if (element.scrollTop < top && distance() > 1) stuck.current = false;
      if (element.scrollTop > top && distance() <= near) stuck.current = true;
      if (!stuck.current) browsed(element.scrollTop);
      settle();
    };
    // A fast stream can undo a scroll before its event comes, so the wheel counts too.
    const wheeled = (event: WheelEvent) => {
      if (event.deltaY < -Math.abs(event.deltaX) && element.scrollTop > 0) stuck.current = false;
    };
    const clicked = (event: MouseEvent) => {
      if ((event.target as Element).closest("[aria-expanded=false]")) stuck.current = false;
    };

    // Not a ResizeObserver: the list is resized from inside one, which would put this off until after the paint.
    const growth = new MutationObserver(resized);
    const viewport = new ResizeObserver(resized);
    const listening = new AbortController();
    const options = { passive: true, signal: listening.signal };
    growth.observe(list, { attributeFilter: ["style"] });
    viewport.observe(element);
    element.addEventListener("scroll", scrolled, options);
    element.addEventListener("wheel", wheeled, options);
    element.addEventListener("click", clicked, options);
    resized();
    return () => {
      growth.disconnect();
      viewport.disconnect();
      listening.abort();
    };
  }, [scroller]);

  const toEnd = useCallback(() => {
    stuck.current = true;
    setAway(false);
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [scroller]);

  return { away, toEnd };
}
