"""A drive's figures for people: only those that apply to it."""

from tools.analysis.figures import LEAST_SPEED_M_S, Figures, Orders

LEAST_DISPLACEMENT_M = 0.01

# Each figure's title and format, in the order in which they are shown.
WORDS = {
    "heading_error_deg": ("Heading error", "{:.2f}°"),
    "heading_ripple_deg": ("Heading ripple", "{:.2f}° RMS"),
    "settle_3pct_s": ("Settled to 3 %", "{:.1f} s"),
    "overshoot_deg": ("Overshoot", "{:.2f}°"),
    "steering_effort_deg": ("Steering effort", "{:.2f}° RMS"),
    "course_error_deg": ("Course error", "{:.2f}°"),
    "turn_rate_deg_s": ("Turn rate", "{:z.1f}°/s"),
    "speed_m_s": ("Speed", "{:z.4f} m/s"),
    "head_sway_deg": ("Head sway", "{:.2f}° RMS"),
    "displacement_m": ("Displacement", "{0[0]:z.2f}, {0[1]:z.2f} m"),
    "energy_j_m": ("Energy per metre", "{:.0f} J/m"),
}


def figure_texts(figures: Figures, orders: Orders) -> dict[str, str]:
    """By their keys in `WORDS`."""
    travels, turned = orders.bearing_rad is not None, figures.overshoot_deg is not None
    aims = orders.steers and orders.heading_rad is not None
    applies = {
        "heading_error_deg": aims,
        "heading_ripple_deg": aims and travels,
        "settle_3pct_s": aims and turned,
        "overshoot_deg": aims,
        "steering_effort_deg": aims and bool(figures.steering_effort_deg),  # some laws never use the offset
        "course_error_deg": aims,
        "turn_rate_deg_s": (travels or orders.steers) and not (aims or orders.follows_path),
        "speed_m_s": travels,
        "head_sway_deg": orders.bearing_rad == 0 and not orders.follows_path,
        "displacement_m": travels or max(map(abs, figures.displacement_m or (0,))) >= LEAST_DISPLACEMENT_M,
        "energy_j_m": travels,
    }
    values = {key: getattr(figures, key) for key in WORDS}
    backwards = (figures.forward_speed_m_s or 0.0) <= -LEAST_SPEED_M_S
    if backwards:
        values["speed_m_s"] *= -1
    texts = {key: "never" if value is None else WORDS[key][1].format(value) for key, value in values.items()}
    if backwards:
        texts["speed_m_s"] += f", {way_words(orders, backwards)}"
    if figures.settle_3pct_cycles is not None:
        texts["settle_3pct_s"] += f", {figures.settle_3pct_cycles:.1f} cycles"
    return {
        key: texts[key]
        for key in WORDS
        if applies[key] and (values[key] is not None or key == "settle_3pct_s")
    }


def way_words(orders: Orders, backwards: bool) -> str:
    if orders.bearing_rad:
        return "to the right" if backwards else "to the left"
    return "backwards" if backwards else "forwards"
