// The PDF handout. Every word from data is a string in `content`, and is never evaluated.
#let content = json(bytes(sys.inputs.content))
#let (ink, gray, accent, pale, rule) = ("#1b2430", "#566070", "#1f4e8c", "#f1f4f8", "#d5dae1").map(rgb)

#set document(title: content.title)
#set text(font: "DejaVu Sans", size: 9pt, fill: ink, lang: "en", region: "us")
#set par(leading: 0.55em, spacing: 0.9em)
#set block(spacing: 0.9em)
#set list(spacing: 0.85em, marker: text(fill: accent)[•])
#set page(
  "us-letter",
  margin: (x: 0.65in, top: 0.6in, bottom: 0.75in),
  footer: context text(7pt, gray, grid(
    columns: (1fr, auto), gutter: 1em, content.title + " · " + content.subtitle, counter(page).display("1 of 1", both: true),
  )),
)
#show heading.where(level: 1): set text(10pt, accent)
#show heading.where(level: 2): set text(9pt)

#let aside(color, fill, words) = block(width: 100%, fill: fill, stroke: (left: 2.5pt + color), inset: 6pt, words)

#let tiles(items) = grid(
  columns: items.map(_ => 1fr), gutter: 5pt, fill: pale, inset: 6pt,
  ..items.map(((label, value, remark)) => stack(
    spacing: 4pt, text(7.5pt, gray, label), text(12pt, weight: "bold", value), text(7.5pt, gray, remark),
  )),
)

#let sheet(found, size: none, columns: none, padding: 6pt) = {
  heading(level: 2, if size == none { found.name } else { text(size + 1pt, found.name) })
  set text(if size != none { size } else if found.heads.len() > 5 { 7pt } else { 8pt })
  table(
    columns: if columns != none { columns } else { found.shares.map(share => share * 1fr) },
    align: (column, _) => horizon + if found.numeric.at(column) { right } else { left },
    stroke: (_, _) => (bottom: 0.4pt + rule),
    fill: (_, row) => if row == 0 { pale },
    inset: (x: padding, y: 3.4pt),
    table.header(..found.heads.map(head => text(gray, weight: "bold", head))),
    ..found.rows.flatten(),
  )
}

#if content.views.len() > 1 and not content.only_posters {
  block(width: 100%, stroke: (bottom: 2pt + accent), inset: (top: 0.3in, bottom: 12pt), {
    par(text(20pt, weight: "bold", content.title))
    text(10pt, gray, content.subtitle)
  })
  v(10pt)
  heading(text(13pt, content.summary))
  for (number, view) in content.views.enumerate() {
    block(breakable: false, above: 16pt, grid(
      columns: (1fr, auto), column-gutter: 14pt, row-gutter: 7pt,
      text(accent, weight: "bold", view.title),
      context {
        let place = query(<view>).at(number).location()
        link(place, text(gray)[page #place.page()])
      },
      text(11.5pt, view.headline), [],
      ..if view.note != "" { (emph(view.note), []) },
      text(8pt, gray, view.provenance), [],
    ))
  }
}

#let opening(view) = {
  par(text(12.5pt, weight: "bold", view.headline))
  par(text(8pt, gray, view.provenance))
  if view.note != "" { aside(accent, rgb("#edf4fc"), view.note) }
  for warning in view.warnings { aside(rgb("#d99a00"), rgb("#fff8e5"), text(8pt, warning)) }
  if view.tiles.len() > 0 { tiles(view.tiles) }
}

#let ending(view) = {
  if view.findings.len() == 1 { par(view.findings.first()) } else { list(..view.findings) }
  for chart in view.charts { image(chart, width: 100%, alt: "Chart: " + view.title) }
  for found in view.tables { sheet(found) }
  set text(7pt, gray)
  if view.footnotes.len() > 0 { par(view.footnotes.join(" ")) }
  par(view.dated_source)
}

// Maps shrink by up to 40% to keep their view on one page.
#let maps(view) = context {
  let (natural, titled) = (view.map_height * 1in, view.maps.filter(map => map.title != ""))
  let room = 8.9in - measure(opening(view) + ending(view), width: 7.2in).height
  let height = if room < 0.6 * natural { natural } else { calc.min(room, natural) }
  block(breakable: false, grid(
    columns: view.maps.map(_ => 1fr), row-gutter: 4pt,
    ..titled.map(map => pad(right: 6pt, text(8pt, weight: "bold", map.title))),
    ..view.maps.map(map => image(map.file, width: 100%, height: height, fit: "contain", alt: "Map: " + map.about)),
  ))
}

// The map, with its first table and the charts beside it. It shrinks as a whole rather than take a second page.
#let poster(view) = layout(page => {
  let (beside, below) = (view.tables.filter(found => "Area" in found.heads), view.tables.filter(found => "Area" not in found.heads))
  let body(width) = block(width: width, {
    set block(spacing: 0.7em)
    set par(spacing: 0.7em)
    block(width: 100%, stroke: (bottom: 2pt + accent), inset: (bottom: 6pt), grid(
      columns: (1fr, auto), column-gutter: 12pt, align: bottom,
      text(20pt, accent, weight: "bold", view.title), text(9pt, gray, view.provenance),
    ))
    par(text(11pt, weight: "bold", view.headline))
    if view.note != "" { aside(accent, rgb("#edf4fc"), view.note) }
    if view.warnings.len() > 0 { aside(rgb("#d99a00"), rgb("#fff8e5"), text(7.5pt, view.warnings.join(" "))) }
    tiles(view.tiles)
    list(spacing: 0.55em, tight: false, ..view.findings.map(line => text(8.5pt, line)))
    v(2pt)
    grid(
      columns: (view.map_width * 1fr, (7.2 - view.map_width) * 1fr), column-gutter: 8pt,
      stack(..view.maps.map(map => image(map.file, width: 100%, alt: "Map: " + map.about))),
      {
        for found in beside { sheet(found, size: 7pt, columns: (auto, 1fr, auto, auto), padding: 3pt) }
        for chart in view.charts { image(chart, width: 100%, alt: "Chart: " + view.title) }
      },
    )
    for found in below { sheet(found) }
    text(6pt, gray, (..view.footnotes, view.dated_source).join(" "))
  })
  let ratio = (100, 96, 92, 88, 84, 80, 70, 60, 40).map(n => n * 1%).find(ratio => ratio == 40% or measure(body(page.width * (100% / ratio))).height * ratio < page.height - 2pt)
  scale(ratio, reflow: true, body(page.width * (100% / ratio)))
})

#for view in content.views {
  pagebreak(weak: true)
  if view.is_poster {
    [#metadata(view.title) <view>]
    poster(view)
    continue
  }
  [#heading(view.title) <view>]
  v(3pt)
  opening(view)
  if view.maps.len() > 0 { maps(view) }
  ending(view)
}

#if not content.only_posters {
  pagebreak(weak: true)
  heading(text(13pt, content.methods))
  for (title, lines) in content.closing {
    v(6pt)
    heading(level: 2, text(10pt, title))
    list(..lines)
  }
}
