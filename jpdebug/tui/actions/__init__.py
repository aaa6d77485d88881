"""What the keys do: functions of a workbench, named by the table in view/keys.py."""
