"""The shell around `traffic`: it stores routed services, charges them, and sends out their schedules."""
