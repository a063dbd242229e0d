import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import { Tooltip } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";
import styles from "./Button.module.css";
import { Keys } from "./Keys";

interface ButtonProps extends ComponentProps<"button"> {
  look?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ look = "plain", icon: Icon, busy, className, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" aria-busy={busy} className={clsx(styles.button, styles[look], className)} {...rest}>
      {busy ? <Spinner /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

interface IconButtonProps extends ButtonProps {
  icon: LucideIcon;
  label: string;
  keys?: string;
}

export function IconButton({ label, keys, className, ...rest }: IconButtonProps): ReactNode {
  return (
    <Tip
      text={
        <>
          {label} {keys && <Keys keys={keys} />}
        </>
      }
    >
      <Button look="quiet" aria-label={label} className={clsx(styles.square, className)} {...rest} />
    </Tip>
  );
}

export function Tip({ text, children }: { text: ReactNode; children: ReactNode }): ReactNode {
  return (
    <Tooltip.Root>
      <Tooltip.Trigger asChild>{children}</Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className={styles.tip} sideOffset={6} collisionPadding={8}>
          {text}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className={styles.spinner} aria-hidden />;
}
