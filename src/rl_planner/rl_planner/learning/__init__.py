"""The learners. Nothing else imports torch."""
