// The page around a document's blocks. The colours are Okabe and Ito's, which colour-blind readers can tell
// apart.
#pragma once

#include <string_view>

namespace barecount::render {

// Takes the title, the style and the body.
inline constexpr std::string_view kPageFrame = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>{2}</body></html>
)";

inline constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; --ink: #1c2128; --soft: #57606a; --rule: #d0d7de; --paper: #fff; --warn: #fff4d6;
        --good: #00704f; --fair: #8a5a00; --poor: #b43c00 }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6edf3; --soft: #9da7b1; --rule: #3d444d; --paper: #0d1117; --warn: #3a2f0b;
          --good: #3fd0a4; --fair: #e69f00; --poor: #ff8a50 }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1120px;
       margin: 0 auto; padding: 16px 20px 48px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin-bottom: 4px }
h2, .folded > summary { font-size: 19px; font-weight: bold; margin: 28px 0 8px }
h3 { font-size: 16px; margin: 0 }
p { margin: 6px 0 }
a { color: inherit }
summary { cursor: pointer }
figcaption, dt, pre, thead th, td details, .origin, .footnote { color: var(--soft); font-weight: normal }
.origin, .footnote { font-size: 13px }
.verdict { border: 2px solid; border-radius: 6px; padding: 10px 14px; margin: 14px 0 }
.verdict strong { font-size: 17px }
.verdict p { color: var(--ink) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px }
dd { margin: 0 }
.scroll { overflow-x: auto; margin: 10px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; min-width: 100%; overflow-wrap: normal;
        font-size: 14px }
td:first-child { min-width: 16em }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--rule); text-align: left; vertical-align: top }
.number { text-align: right; white-space: nowrap }
.subject th { padding-top: 16px }
@media (max-width: 700px) {
  dl { grid-template-columns: 1fr }
  table, tbody { display: block; overflow-wrap: anywhere }
  thead, td:empty { display: none }
  tr { display: flex; flex-wrap: wrap; gap: 0 14px; padding: 5px 0; border-bottom: 1px solid var(--rule) }
  th, td { border: 0; padding: 0 }
  td:first-child { flex-basis: 100% }
  td + td::before { content: attr(data-heading) " "; color: var(--soft); font-size: 13px }
  table:not(:has(.subject)) td:first-child { font-weight: bold }
}
.good { color: var(--good) }
.fair { color: var(--fair) }
.poor { color: var(--poor) }
pre { white-space: pre-wrap }
article { border: 1px solid var(--rule); border-radius: 6px; padding: 12px 16px; margin: 12px 0 }
.notes { background: var(--warn); border-radius: 6px; padding: 8px 12px 8px 28px; margin: 10px 0 }
.pair, .plots { display: grid; gap: 12px 24px; align-items: end;
                grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)) }
.plots { grid-template-columns: repeat(auto-fill, minmax(240px, 1fr)) }
figure { margin: 6px 0 0 }
figcaption { font-size: 13px; margin-bottom: 4px }
svg { width: 100%; max-width: 560px; overflow: visible }
svg text { font-size: 12px; fill: var(--soft) }
rect, circle { fill: var(--colour) }
i { display: inline-block; width: 10px; height: 10px; margin: 0 4px 0 10px; background: var(--colour) }
.axis { stroke: var(--soft) }
.fit { stroke: var(--soft); stroke-dasharray: 4 3 }
.entry { --colour: #009e73 }
.syscalls { --colour: #cc79a7 }
.interrupts { --colour: #56b4e9 }
.faults { --colour: #e69f00 }
.unexplained { --colour: var(--ink) }
.baseline { --colour: #8c959f }
.compared { --colour: #0072b2 }
)";

}  // namespace barecount::render
